// What the page shows is all in its address, after the #. So a link shows what its sender saw, and Back works.

const listeners = [];

export const address = (hash = location.hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

/** The address with some keys changed. An empty value removes its key. */
export function linkWith(changes) {
  const kept = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept).toString().replaceAll("%2F", "/")}`;
}

function announce() {
  for (const listener of listeners) listener(address());
}

export function visit(link, { replace = false } = {}) {
  if (link !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", link);
  announce();
}

export const go = (changes, how) => visit(linkWith(changes), how);

/** Calls the listener now, and whenever the address changes. */
export function onAddress(listener) {
  listeners.push(listener);
  listener(address());
}

addEventListener("hashchange", announce);

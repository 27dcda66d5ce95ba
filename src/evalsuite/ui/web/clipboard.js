// Cells as Excel copies them: tabs between cells, and quotes around one that has a tab or a line break.

const CELL = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/y;

export function cellsIn(copied) {
  const text = copied.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const rows = [[]];
  CELL.lastIndex = 0;
  for (;;) {
    const [, quoted, plain, end] = CELL.exec(text);
    // Excel leaves a cell such as "yes" as it is, quotes and all.
    const wasQuoted = quoted !== undefined && /[\t\n"]/.test(quoted);
    rows.at(-1).push(wasQuoted ? quoted.replaceAll('""', '"') : (plain ?? `"${quoted}"`));
    if (!end) return rows;
    if (end === "\n") rows.push([]);
  }
}

const written = (cell) => (/[\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

export const asCopied = (rows) => rows.map((cells) => cells.map(written).join("\t")).join("\n");

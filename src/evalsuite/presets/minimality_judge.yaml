description: Used after coding_agent, it hands change_minimality to judge_model, and keeps the formula as the fallback.

judges:
  change_minimality:
    prompt: >-
      Is this code change no larger than the task needs? Give full marks when every edit serves the task. Take
      marks off for unrelated refactoring, reformatting, renaming, or features that nobody asked for.
    fallback:
      formula: "{{ 1 - data.patches | map(attribute='hunks') | map('count_of') | sum | excess(ground_truth.hunks) }}"

checks:
  - judge: {judge: change_minimality, name: change_minimality, weight: 0.10}

description: Grades a code change on six weighted dimensions.

# The answer has build_passed, iterations, and patches (each with risk and hunks).
# Each sample's ground_truth has patch_count and hunks, and may have max_iterations.

vars:
  risk_scores: {low: 1, medium: 0.5, high: 0, 低: 1, 中: 0.5, 高: 0}

checks:
  - tool_success:
      name: tool_success
      weight: 0.20

  - equals:
      name: build_pass
      weight: 0.30
      field: build_passed
      value: true

  # The smaller over the larger of the number of patches and the number expected.
  - formula:
      name: patch_count
      weight: 0.15
      value: "{{ data.patches | length | closeness(ground_truth.patch_count) }}"

  # Full marks up to the allowance, then the allowance over the actual number.
  - formula:
      name: iterations
      weight: 0.15
      value: "{{ ground_truth.max_iterations | default(3) | ratio(data.iterations) }}"

  - formula:
      name: risk_distribution
      weight: 0.10
      value: "{{ data.patches | map(attribute='risk') | map('translate', risk_scores) | mean(empty=1) }}"

  # Hunks beyond the expected number cost their share of it.
  - formula:
      name: change_minimality
      weight: 0.10
      value: "{{ 1 - data.patches | map(attribute='hunks') | map('count_of') | sum | excess(ground_truth.hunks) }}"

scorer:
  pass_score: 0.6

description: Grades a diagnosis on five dimensions, against each sample's ground_truth.

vars:
  conclusion_field: conclusion   # the field of the agent's answer that holds its conclusion

checks:
  # The first hypothesis names the true cause.
  - equals:
      name: top1
      field: "{{ data | pick(conclusion_field) | pick('hypotheses', 'top_root_causes') | pick('[0].category') }}"
      value: "{{ ground_truth | pick('primary_category', 'top1_category') }}"
      ignore_separators: true

  # One of the first three names the true cause, or another that is acceptable.
  - one_of:
      name: top3
      field: "{{ data | pick(conclusion_field) | pick('hypotheses', 'top_root_causes') | pick('[:3].category') }}"
      values:
        - "{{ ground_truth | pick('primary_category', 'top1_category') }}"
        - "{{ ground_truth | pick('candidate_categories') | default([]) }}"
      mode: any
      ignore_separators: true

  # The agent is as sure as it should be. No confidence, or an unknown word, counts as the lowest.
  - rank_at_least:
      name: confidence
      field: "{{ data | pick(conclusion_field) | pick('confidence', 'overall_confidence') | default('none') }}"
      value: "{{ ground_truth | pick('overall_confidence_at_least') | default('中') }}"
      levels: [[低, low], [中, medium], [高, high]]
      unknown: lowest

  # Enough different specialists back the first hypothesis.
  - formula:
      name: specialists
      value: >-
        {% set first = data | pick(conclusion_field) | pick('hypotheses', 'top_root_causes') | pick('[0]') %}
        {{ first.supporting_specialists | distinct | length
           >= ground_truth | pick('min_supporting_specialists') | default(2) }}

  # The conclusion mentions half of the key facts.
  - keyword_check:
      name: keywords
      field: "{{ data | pick(conclusion_field) | default('') | values_text }}"
      keywords: "{{ ground_truth | pick('keywords_in_hypothesis') | default([]) }}"
      min_ratio: 50%
      allow_none: true

slos:
  top1: {min: 0.5}
  top3: {min: 0.7}
  confidence: {min: 0.7}
  specialists: {min: 0.7}
  keywords: {min: 0.6}

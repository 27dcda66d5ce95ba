# The built-in judges. A suite may set `min`, `votes`, `model` or `fallback` for one under `judges`.
correctness:
  prompt: >-
    Does the answer agree with the reference answer? Judge the facts and conclusions, not the wording, language
    or length. More detail is fine unless it conflicts with the reference. An answer that leaves out something
    essential, contradicts the reference, or offers several conflicting possibilities does not agree.
faithfulness:
  prompt: >-
    Is every factual claim in the answer supported by the context? Use the context alone, not your own
    knowledge: a true claim that the context does not support is still unsupported. Greetings, and saying that
    the context does not have the answer, need no support. One unsupported or contradicted claim is enough to fail.
relevance:
  prompt: >-
    Does the answer address what the user last asked? Do not judge whether it is true. An answer that is about
    something else, dodges the question, or buries its point in unrelated material does not address it.
task_completion:
  prompt: >-
    Did the agent finish what the user asked for? Go by what the tool calls and their results show. A claim of
    success with no action behind it, a promise to do it later, or a task done only in part is not finished.

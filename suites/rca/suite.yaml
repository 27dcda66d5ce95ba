# yaml-language-server: $schema=../../schemas/suite.schema.json
# Needs LangGraph (pip install langgraph), but no key: each incident scripts the model's replies.
name: root-cause-agent
description: Twelve invented incidents, graded on five dimensions.
use: [five_dim]
target:
  python: agent.py:graph
samples: golden.jsonl

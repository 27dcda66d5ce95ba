"""The types and small tools that every stage of the pipeline shares."""

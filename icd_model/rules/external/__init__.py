"""Codes the deaths that are not natural: their injuries, their substances and their external cause.

`terms` finds the words of a line. `harms` gives it the codes of chapter XIX, from `injuries` and
`substances`. `coder` then builds the external cause from the intent and from `mechanisms`, with `transport`
for its axes. Both edit the model's codes through `open_lines`.
"""

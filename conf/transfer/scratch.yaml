# The source's architecture, and none of its weights.
name: scratch
load: []

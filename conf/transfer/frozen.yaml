# Train only the target's head, its bias, and the kernels of planes that are new to the source.
name: frozen
freeze: ["stem.*", "trunk.*"]

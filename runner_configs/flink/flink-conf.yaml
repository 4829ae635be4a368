# For the Flink that starts on this machine. Flink divides this memory evenly among the many
# sorters of a graph, and a batch of rows must fit in one. Most of it is never touched.
taskmanager.memory.managed.size: 32g

"""A checkpoint as an ONNX graph, and running one."""

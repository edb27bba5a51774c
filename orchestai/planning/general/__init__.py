"""The general planner: one network, pretrained on many catalogues, that reads a request together with its tools."""

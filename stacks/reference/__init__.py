"""The JSON Schema and the reference page, made from the models by `make reference`."""

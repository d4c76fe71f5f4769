"""One module for each table. Each has `run(setting)`; its docstring is the title."""

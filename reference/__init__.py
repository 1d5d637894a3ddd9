"""What is right: values, rules, the model, its judge, the three dialects and the bundled server."""

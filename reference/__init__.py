"""What is right: the rules, the operations and their actions, the judge, the three dialects and the bundled server."""

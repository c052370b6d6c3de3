"""The model of workers: confusion matrices, task difficulty, copiers and spammers. See docs/methods/crowds.md."""

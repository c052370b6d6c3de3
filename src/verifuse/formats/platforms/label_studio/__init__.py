"""Label Studio: questions as a project's tasks, and the project's exports as answers."""

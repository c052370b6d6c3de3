"""Workers: how well each one answers, who spams, who copies, and what their answers say about each task."""

"""The review app: it hands a run's questions to people, stores their answers and keeps the results up to date."""

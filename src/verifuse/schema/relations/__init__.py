"""How columns relate beyond one to one: by units, vocabularies and parts, and when look-alikes are two things."""

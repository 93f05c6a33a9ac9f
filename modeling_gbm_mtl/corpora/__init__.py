"""Recipes, and the checked corpus that a recipe names."""

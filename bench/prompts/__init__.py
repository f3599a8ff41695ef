"""Model-labelled prompts: training extraction's classifier on some, and scoring it on others."""

"""Analyses a text once, for the models and the rules alike: tokens, sentences, cues and their scopes."""

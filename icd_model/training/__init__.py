"""From labels and options to a trained model."""

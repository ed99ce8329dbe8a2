"""What a hospital's systems send. Each reader gives entries, which `filing` makes into stays."""

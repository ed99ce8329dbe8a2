"""The whole stack on one machine, under supervisord."""

"""Watches: folders and bucket prefixes whose new files are ingested and coded on a schedule."""

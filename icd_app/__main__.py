"""`python -m icd_app`, which the local stack uses to start its programs."""

from icd_app.cli.main import main

main()

"""What a front-end may ask for. All validation is here."""

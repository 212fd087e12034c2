"""What every stage shares: the database, SQL, the model, the config, errors and wording."""

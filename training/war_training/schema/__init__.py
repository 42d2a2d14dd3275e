"""The keys that every config has, and the types that learners build their own settings from."""

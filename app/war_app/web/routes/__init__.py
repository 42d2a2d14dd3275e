"""The routes under /api. They are public: a later release may add to them, and never takes away."""

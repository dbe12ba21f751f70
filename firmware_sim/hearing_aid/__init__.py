"""A hearing aid whose program follows the scene. It is a simulator, and no medical device."""

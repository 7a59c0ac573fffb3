"""What an agent can do: its tools, the limits written for it, and the settings that widen or narrow them."""

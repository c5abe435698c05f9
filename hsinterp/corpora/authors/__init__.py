"""What is known of a post's author: their place in a graph, and their cultural context."""

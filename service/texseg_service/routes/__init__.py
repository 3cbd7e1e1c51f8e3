"""One router for each resource. A route reads its request and hands it to the desk."""

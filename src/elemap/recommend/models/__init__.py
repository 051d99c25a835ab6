"""The models that score a composition: how each is trained, and the arrays that it keeps."""

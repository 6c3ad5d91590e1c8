"""From pixels to faces: model files, detection, landmarks, embeddings and features."""

"""Teaching an image-text model the payload captions, with LoRA."""

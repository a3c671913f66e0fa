"""Tiny random image-text models, saved as real checkpoints are."""

import string

from harness.models.detector import Request

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = LAYERS | {"image_size": 32, "patch_size": 8, "initializer_range": 0.2}
TEXT = LAYERS | {"num_key_value_heads": 1, "head_dim": 16, "initializer_range": 0.2}
CHAT = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role }}: {% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}<eos>{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


def load_vlm(target, batch_size=8, **args):
    from harness.models import vlm_model

    texts = {name: str(value) for name, value in ({"dtype": "float32"} | args).items()}
    return vlm_model.load(Request(str(target), texts, "cpu", batch_size))


def save_tiny(folder, family="paligemma", **text_options):
    """A PaliGemma, which has no chat template, or a LLaVA, which has one. Each token is a character."""
    import torch
    import transformers as library

    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "<image>", "▁", "\n", *string.ascii_letters, *"?.,:"]
    vocabulary = {token: key for key, token in enumerate(tokens)}
    tokenizer = library.GemmaTokenizer(vocab=vocabulary, merges=[], extra_special_tokens={"image_token": "<image>"})
    images = library.SiglipImageProcessor(size={"height": 32, "width": 32})
    parts = {
        "vision_config": VISION | {"model_type": "siglip_vision_model", "vision_use_head": False},
        "text_config": TEXT | text_options | {"model_type": "gemma", "vocab_size": len(tokens)},
        "image_token_index": vocabulary["<image>"],
        "tie_word_embeddings": False,
    }
    torch.manual_seed(0)
    if family == "paligemma":
        images.image_seq_length = 16
        processor = library.PaliGemmaProcessor(images, tokenizer)
        model = library.PaliGemmaForConditionalGeneration(library.PaliGemmaConfig(**parts, projection_dim=32))
    else:
        whole = {"vision_feature_select_strategy": "full"}
        processor = library.LlavaProcessor(images, tokenizer, patch_size=8, chat_template=CHAT, **whole)
        model = library.LlavaForConditionalGeneration(library.LlavaConfig(**parts, **whole))
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder

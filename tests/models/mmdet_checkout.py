"""Configs, checkpoints and reference boxes, made in the current folder by the interpreter that has mmdet."""

import json
import sys
from pathlib import Path

import torch
from mmdet.apis import inference_detector, init_detector

CLASSES = ("person", "car", "truck")
FILES = {
    "faster.py": """
_base_ = "mmdet::faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"
model = dict(
    backbone=dict(depth=18, init_cfg=dict(type="Pretrained", checkpoint="torchvision://resnet18")),
    neck=dict(in_channels=[64, 128, 256, 512]),
    roi_head=dict(bbox_head=dict(num_classes=3, fc_out_channels=32)),
    test_cfg=dict(rpn=dict(max_per_img=150)),
)
test_dataloader = _base_.test_dataloader
test_dataloader.dataset.pipeline[1].scale = (160, 96)
""",
    "yolov8.py": """
_base_ = "mmyolo::yolov8/yolov8_n_syncbn_fast_8xb16-500e_coco.py"
default_scope = "mmyolo"
model = dict(bbox_head=dict(head_module=dict(num_classes=3)), train_cfg=dict(assigner=dict(num_classes=3)))
test_dataloader = _base_.test_dataloader
test_dataloader.dataset.pipeline[1].scale = test_dataloader.dataset.pipeline[2].scale = (128, 128)
""",
    # Laid out as ViTDet is in mmdetection's repository, whose own mmdet folder must not be the one imported.
    "checkout/mmdet/__init__.py": "raise RuntimeError('the checkout hides the installed mmdet')",
    "checkout/configs/base.py": """
default_scope = "mmdet"
test_dataloader = dict(dataset=dict(pipeline=[
    dict(type="LoadImageFromFile"), dict(type="Resize", scale=(64, 64), keep_ratio=True), dict(type="PackDetInputs")
]))
""",
    "checkout/projects/Red/configs/red.py": """
_base_ = "../../../configs/base.py"
custom_imports = dict(imports=["projects.Red.red"])
model = dict(
    type="Red",
    backbone=dict(pretrained=True),
    data_preprocessor=dict(type="DetDataPreprocessor", mean=[0, 0, 0], std=[255, 255, 255], bgr_to_rgb=True),
    test_cfg=dict(score_thr=0.05, max_per_img=100),
)
""",
    "checkout/projects/Red/red/__init__.py": '''
"""Scores the box around all that is red. Pure green ends the process, cyan raises, and yellow takes for ever."""
import os, time, torch
from mmdet.registry import MODELS
from mmengine.model import BaseModel
from mmengine.structures import InstanceData

print("noise on import")

@MODELS.register_module()
class Red(BaseModel):
    def __init__(self, backbone, data_preprocessor, test_cfg):
        super().__init__(data_preprocessor)
        assert not backbone.pretrained, "a download"
        self.test_cfg, self.gain = test_cfg, torch.nn.Parameter(torch.ones(1))

    def forward(self, inputs, data_samples, mode):
        os.write(1, b'{"noise": "from C"}')
        assert not os.read(0, 1)
        [[red, green, blue]], [sample] = inputs, data_samples
        corner = inputs[0, :, 0, 0].tolist()
        if corner == [0, 1, 0]:
            print("out of luck")
            os._exit(7)
        assert corner != [0, 1, 1], "too cyan"
        if corner == [1, 1, 0]:
            with open("busy", "w") as file:
                print(os.getpid(), file=file)
            time.sleep(600)
        redness = red - torch.maximum(green, blue)
        rows, columns = torch.nonzero(redness > redness.max().clamp(min=0) / 2, as_tuple=True)
        boxes = [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]] if len(rows) else []
        boxes = torch.tensor(boxes).reshape(-1, 4) / torch.tensor(sample.scale_factor * 2)
        scores = (redness.max() * self.gain)[: len(boxes)]
        found = InstanceData(bboxes=boxes, scores=scores, labels=torch.zeros(len(boxes), dtype=int))
        sample.pred_instances = found[scores > self.test_cfg.score_thr]
        return [sample]
''',
}


def random_checkpoint(name):
    torch.manual_seed(0)
    network = init_detector(f"{name}.py", palette="random", device="cpu")
    # Untrained batch norms let the signal die out or blow up, and then every image gets the same boxes.
    for module in network.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.train().momentum = 1.0
            module.weight.data.fill_(0.3)
    with torch.no_grad():
        (network.extract_feat if name == "faster" else network)(torch.randn(2, 3, 96, 96))
    if name == "faster":
        network.roi_head.bbox_head.fc_cls.bias.data[-1] = 4  # scores fall under the config's threshold of 0.05
    save(name, network.state_dict(), CLASSES)
    return network.state_dict()


def save(name, weights, classes):
    torch.save({"state_dict": weights, "meta": {"dataset_meta": {"classes": classes}}}, f"{name}.pth")


def own_boxes(name, images):
    options = {"model.test_cfg.rcnn.score_thr": 0.001} if name == "faster" else None
    network = init_detector(f"{name}.py", f"{name}.pth", "random", "cpu", options)
    found = [result.pred_instances for result in inference_detector(network, images)]
    return [[one.bboxes.tolist(), one.scores.tolist(), one.labels.tolist()] for one in found]


for name, text in FILES.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
random_checkpoint("faster")
save("many names", random_checkpoint("yolov8"), [*CLASSES, "bus"])
Path("own.json").write_text(json.dumps({name: own_boxes(name, sys.argv[1:]) for name in ("faster", "yolov8")}))
one = torch.ones(1)
save("red", {"gain": one}, ["car"])
save("half", {"module.gain": one / 2}, "car")
save("empty", {}, ["car"])
save("spare", {"gain": one, "layer9": one}, ["car"])
save("wide", {"gain": torch.ones(2)}, ["car"])
save("nan", {"gain": one * float("nan")}, ["car"])
torch.save({"gain": one}, "nameless.pth")

"""Trains a multilayer perceptron with PyTorch on the CPU, in float32."""

import sys

import torch
from torch import nn

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
features, width, batch, classes = int(1024 * scale), int(4096 * scale), int(4096 * scale), 10

torch.manual_seed(0)
x = torch.randn(8 * batch, features)
y = (x @ torch.randn(features, classes)).argmax(dim=1)

hidden = [layer for inputs in (features, width, width, width) for layer in (nn.Linear(inputs, width), nn.ReLU())]
model = nn.Sequential(*hidden, nn.Linear(width, classes))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

for epoch in range(3):
    total = 0.0
    for inputs, labels in zip(x.split(batch), y.split(batch), strict=True):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        total += loss.item() * len(inputs)
    print(f"loss in epoch {epoch}:", total / len(x))

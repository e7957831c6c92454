"""The trainable role labeller: support vector machines over parse-tree nodes, for any roles in any language."""

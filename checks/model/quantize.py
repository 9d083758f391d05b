"""Rewrites a GGUF file at 4 bits: python quantize.py INPUT OUTPUT."""

import ctypes
import os
import sys

import llama_cpp

source, target = map(os.fsencode, sys.argv[1:])
params = llama_cpp.llama_model_quantize_default_params()
params.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0
sys.exit(llama_cpp.llama_model_quantize(source, target, ctypes.byref(params)))

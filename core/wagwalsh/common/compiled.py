"""How kernels are compiled.

Left to itself, numba optimises each function and makes machine code of it, then does both again
within each caller, and once more for each constant argument. Here a kernel that another calls is
only translated, and LLVM works once, on the whole. That takes under half the time.
"""

import inspect
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, codegen, compiler, registry, serialize

from wagwalsh.common import kernel_cache
from wagwalsh.common.garbage import collection_paused

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # They fuse array expressions, and kernels are written as loops.
    # Without inlining, a fresh and a cached caller bind differently ordered copies of a callee.
    "forceinline": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use. Call it with positional arguments, from Python or from a kernel."""
    # Sums may be reordered to vectorise, but NaN stays NaN: a step that overflows must be rejected.
    return cast(Function, Kernel(function, fastmath={"contract", "reassoc", "nsz"}))


def exact_kernel(function: Function) -> Function:
    """A kernel whose sums keep their order. It counts no references, so it cannot allocate."""
    return cast(Function, Kernel(function, _nrt=False))


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether some process has compiled this kernel, as it is now, for this CPU."""
    files = cast(Kernel, function)._cache
    return isinstance(files, _Cache) and bool(kernel_cache.find(f"{files.prefix()}-*"))


class Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions=_OPTIONS | options, pipeline_class=_Compiler)
        with suppress(OSError):  # Without its source, a kernel cannot be told from a stale one.
            self._cache = _Cache(function)
        self._as_callee = self._intrinsic()

    def compile(self, signature: Any) -> Any:
        with collection_paused():
            return super().compile(signature)

    @property
    def _numba_type_(self) -> Any:
        """What numba takes this for when it meets it in another kernel."""
        return self.typingctx.resolve_value_type(self._as_callee)

    def _intrinsic(self) -> Any:
        @cache
        def typed(typing: Any, *kinds: Any) -> Any:
            flags = self.targetdescr.options.parse_as_flags(compiler.Flags(), self.targetoptions)
            flags.no_compile = flags.no_cpython_wrapper = True
            library = _Callee(self.targetctx.codegen(), self.__name__)
            callee = compiler.compile_extra(
                typing, self.targetctx, self.py_func, kinds, None, flags, {}, library
            )

            def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
                context.add_linking_libs([library])
                return context.call_internal(builder, callee.fndesc, signature, values)

            return callee.signature, generate

        # An intrinsic takes the typing context, and then its own arguments.
        own = inspect.signature(self.py_func).parameters.values()
        first = inspect.Parameter("typing", inspect.Parameter.POSITIONAL_ONLY)
        cast(Any, typed).__signature__ = inspect.Signature([first, *own])
        return numba.extending.intrinsic(typed)


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel with all that it calls, optimised in one pass where numba makes three."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Callee(_Library):
    """Code that is only ever linked into a caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        # Read now, since an upgrade may replace the files while this process runs.
        self._source = kernel_cache.source_digest(Path(inspect.getfile(function)))

    def prefix(self) -> str:
        return f"{self._name}-{kernel_cache.digest([self._source, _toolchain()])}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = kernel_cache.read(self._file_name(signature))
        return content and compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # Those are addresses in this process.
            kernel_cache.write(self._file_name(signature), serialize.dumps(result._reduce()))

    def _file_name(self, signature: Any) -> str:
        return f"{self.prefix()}-{kernel_cache.digest(signature)}"


@cache
def _toolchain() -> list[object]:
    """All but its source that decides a kernel's machine code."""
    cpu = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = [library.__version__ for library in (numba, llvmlite, np)]
    harmless = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    switches = [name for name in os.environ if name.startswith("NUMBA_") and name not in harmless]
    return [cpu, sys.version, versions, sorted((name, os.environ[name]) for name in switches)]

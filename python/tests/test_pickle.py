"""Kernels in other processes."""

import copy
import multiprocessing
import pickle
from pathlib import Path

import fewop
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_array_equal

CORPUS = Path(__file__).parents[2] / "bench" / "corpus"
x, y, t = sp.symbols("x y t")


def test_the_optimized_form_travels():
    kernel = fewop.compile((CORPUS / "det5.expr").read_text())
    kernel.note = "kept"
    loaded = pickle.loads(pickle.dumps(kernel))
    point = np.random.default_rng(0).random(len(kernel.inputs))
    assert loaded(*point) == kernel(*point)
    assert loaded.statistics.after == kernel.statistics.after
    assert (loaded.inputs, loaded.note) == (kernel.inputs, "kept")


def test_the_layout_travels():
    function = fewop.lambdify([t, [x, y]], [x > t, sp.Matrix([x * y, t])], dtype="float32")
    truth, matrix = copy.deepcopy(function)(1, [2, 3])
    assert truth
    assert_array_equal(matrix, np.array([[6], [1]], "f4"), strict=True)


def test_the_loading_processor_chooses_the_instructions():
    loaded = pickle.loads(pickle.dumps(fewop.compile("x + 1", isa="interp")))
    assert loaded.isa == fewop.compile("x + 1").isa


def test_the_first_format_still_loads():
    """Users have stored such files, so this one must never be written anew."""
    function = pickle.loads((Path(__file__).parent / "format1.pickle").read_bytes())
    truth, matrix = function(1, [2, 3])
    assert (truth, matrix.tolist()) == (True, [[8], [1]])


def test_a_later_format_is_refused():
    load, (version, *contents), _ = fewop.compile("x + 1").__reduce__()
    with pytest.raises(ValueError, match="upgrade fewop"):
        load(version + 1, *contents)


def test_errors_travel():
    error = pickle.loads(pickle.dumps(fewop.FormulaError("bad", 2, 3)))
    assert (str(error), error.line) == ("line 2, column 3: bad", 2)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    function = fewop.lambdify(x, sp.sin(x) * x)
    blocks = np.random.default_rng(0).random((4, 300_000))
    wanted = function(blocks)  # this starts the library's threads, before the fork
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert_array_equal(pool.map(function, blocks), wanted)


def test_dask():
    import dask.array
    from dask.distributed import Client, LocalCluster

    function = fewop.lambdify([x, y], sp.exp(-x) * y + x**2)
    values = np.random.default_rng(0).random((2, 40_000))
    first, second = (dask.array.from_array(column, chunks=10_000) for column in values)
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        result = dask.array.map_blocks(function, first, second).compute()
    assert_array_equal(result, function(*values))

"""Whole games between pydraughts, moving at random, and the binary given as the argument: over Hub and over DXP."""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from draughts import BLACK, WHITE, Board, Move
from draughts.engine import DXPEngine, HubEngine, Limit


def play(colour: int, choose: Callable[[Board], Move]) -> Board:
    """Plays a game in which the engine has `colour`, and must not lose."""
    board, chance = Board(), random.Random(1)
    while not board.is_over():
        board.push(choose(board) if board.turn == colour else chance.choice(board.legal_moves()))
    print(f"winner {board.winner()} after {len(board.move_stack)} plies")
    assert board.winner() in (colour, 0)
    return board


def over_hub(binary: str, colour: int, limit: Limit) -> None:
    engine = HubEngine([binary, "hub"])
    # As lidraughts-bot does, it also sets options that the engine has not declared.
    engine.configure({"variant": "normal", "initial-time": "60", "bb-size": "0", "tt-size": "18"})
    engine.init()

    def choose(board: Board) -> Move:
        # Every other move is found in the opponent's time.
        ponders = len(board.move_stack) % 4 < 2
        with ThreadPoolExecutor(1) as thread:
            searching = thread.submit(engine.play, board.copy(), limit, ponders)
            if ponders:
                engine.ponderhit()
            result = searching.result()
        assert "score" in result.info
        return result.move

    play(colour, choose)
    engine.ping()
    engine.quit()
    assert (engine.p.communicate()[0], engine.p.returncode) == ("", 0)


def over_dxp(binary: str) -> None:
    command = [binary, "dxp", "--json", "--listen", "127.0.0.1:0", "--settings", "depth=6"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            port = process.stderr.readline().rsplit(":", 1)[1].strip()
            engine = DXPEngine(None, {"engine-opened": True, "ip": "127.0.0.1", "port": port}, initial_time=30)
            board = play(WHITE, lambda board: engine.play(board).move)
            engine.quit()
        finally:
            process.terminate()
        (game,) = json.loads(process.communicate()[0])["games"]
    # A last move by pydraughts is not sent.
    assert len(game["moves"]) == len(board.move_stack) - (board.turn == WHITE)


def main(binary: str) -> None:
    over_hub(binary, WHITE, Limit(time=0.02, inc=0.05))
    over_hub(binary, BLACK, Limit(depth=6))
    over_dxp(binary)


if __name__ == "__main__":
    main(sys.argv[1])

"""Whole games over Hub between py-draughts, moving at random, and the binary given as the argument."""

import random
import sys

from draughts import Color, HubEngine, Move, StandardBoard


def play(engine: HubEngine, colour: Color) -> None:
    """Plays a game in which the engine has `colour`, and must not lose."""
    board, chance = StandardBoard(), random.Random(1)
    engine.new_game()
    while not board.game_over:
        is_ours = board.turn == colour
        move = engine.get_best_move(board) if is_ours else chance.choice(list(board.legal_moves))
        assert isinstance(move, Move)
        board.push(move)
    print(f"{colour}: {board.result}")
    assert board.result in ("1-0" if colour == Color.WHITE else "0-1", "1/2-1/2")
    assert engine.ping()


def main(binary: str) -> None:
    with HubEngine(binary, time_limit=0.06) as engine:
        play(engine, Color.WHITE)
    with HubEngine(binary, depth_limit=6) as engine:
        play(engine, Color.BLACK)


if __name__ == "__main__":
    main(sys.argv[1])

"""Refuses an option that is given twice, where click would keep the last in silence."""

from collections import Counter

import click


def refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """Check the arguments of a command, and of the subcommand that they name."""
    ctx = click.Context(command, parent, command.name, **command.context_settings)
    ctx.resilient_parsing = True  # other mistakes are for the real parse to report
    _, rest, order = command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(order).items():
        if count > 1 and isinstance(option, click.Option) and _holds_one_value(option):
            names = " / ".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} is given {count} times; give it once", ctx)
    if isinstance(command, click.Group) and rest and (inner := command.get_command(ctx, rest[0])):
        refuse_repeats(inner, rest[1:], ctx)


def _holds_one_value(option: click.Option) -> bool:
    plain_flag = option.is_flag and not option.secondary_opts
    return not (option.multiple or option.count or plain_flag)

# Watches RSpec's reporter, and leaves its formatters alone. The records are described in ../listeners.ts.
require_relative 'records'

module RalphHooksListener
  extend RalphHooksRecords
  STATUSES = { passed: 'passed', failed: 'failed' }.freeze
  FOLDER = RalphHooksRecords::FOLDER

  class << self
    # A one-liner's description depends on how far it got, so it goes by its source line.
    def title_of(example)
      data = example.metadata
      return example.description if data[:description_args].any?

      @sources ||= Hash.new { |sources, path| sources[path] = File.file?(path) ? File.readlines(path) : [] }
      @sources[data[:absolute_file_path]][data[:line_number] - 1].to_s.strip
    end

    def entry_of(example)
      result = example.execution_result
      titles = example.example_group.parent_groups.reverse.map(&:description) << title_of(example)
      { file: File.expand_path(example.metadata[:rerun_file_path], FOLDER), name: titles.join(' > '),
        status: STATUSES.fetch(result.status, 'skipped'), error: result.status == :failed ? text_of(result.exception) : nil }
    end

    # In the order of the source, as examples may run in any order.
    def finish(examples, expected)
      ordered = examples.sort_by { |it| it.metadata[:scoped_id].split(':').map(&:to_i) }
      record(*ordered.map { |example| entry_of(example) })
      record(partial: 'RSpec stopped before its last example') if examples.size < expected.to_i
      record(exitCode: 0)
    rescue StandardError
      nil
    end
  end

  def start(expected, *)
    @ralph_hooks_expected = expected
    super
  end

  def finish
    RalphHooksListener.finish(examples, @ralph_hooks_expected) if equal?(RSpec.configuration.reporter)
    super
  end

  def notify_non_example_exception(error, context)
    path = context[/while loading (.*)\.$/, 1]
    if path
      text = RalphHooksListener.text_of(error)
      RalphHooksListener.record({ file: File.expand_path(path, FOLDER), status: 'failed', wholeFile: true, error: text },
                                { partial: 'RSpec stops when a file does not load' })
    else
      RalphHooksListener.record(otherFailure: "#{context.strip} #{error.message}")
    end
    super
  end

  restore_environment
  start_records('rspec')
  RSpec::Core::Reporter.prepend(self)
end

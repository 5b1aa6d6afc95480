<?php
// Prepended to every PHP script of a check that names PHPUnit or Composer. It acts only in PHPUnit, which it asks for
// a TeamCity log: a JUnit log would replace the project's own. The records are described in ../listeners.ts.

namespace RalphHooks;

// A test in a process of its own may include again what its parent had included.
if (\strpos((string) \getenv('PHP_INI_SCAN_DIR'), __DIR__) === false) {
    return;
}

if (!\function_exists('RalphHooks\listen')) {
    /** The tests get the environment that the user gave, so a runner that they start is not read. */
    function restoreEnvironment()
    {
        foreach (file(__DIR__ . '/added', FILE_IGNORE_NEW_LINES) as $line) {
            list($name, $added) = explode('=', $line, 2);
            if (strpos((string) getenv($name), $added) === false) continue;
            $added = preg_quote($added, '/');
            $value = preg_replace("/[ :;]$added|{$added}[ :;]?/", '', getenv($name));
            putenv($value === '' ? $name : "$name=$value");
            $_SERVER[$name] = $value;
            if (isset($_ENV[$name])) $_ENV[$name] = $value;
            if ($value === '') unset($_SERVER[$name], $_ENV[$name]);
        }
    }

    function eventsIn($log)
    {
        $escapes = ['||' => '|', "|'" => "'", '|n' => "\n", '|r' => "\r", '|[' => '[', '|]' => ']'];
        foreach (file($log) as $line) {
            if (!preg_match('/^##teamcity\[(\w+)/', $line, $kind)) continue;
            preg_match_all("/(\w+)='((?:[^|']++|\|.)*+)'/", $line, $pairs, PREG_SET_ORDER);
            $event = ['kind' => $kind[1], 'name' => '', 'locationHint' => '', 'message' => '', 'details' => ''];
            foreach ($pairs as $pair) $event[$pair[1]] = strtr($pair[2], $escapes);
            yield $event;
        }
    }

    function errorOf($event)
    {
        $values = isset($event['expected'], $event['actual']) ? "\nexpected: $event[expected]\nactual: $event[actual]" : '';
        return substr($event['message'] . $values, 0, 20000) . "\n" . preg_replace('/^ *(?=\S.*:\d+$)/m', '    at ', $event['details']);
    }

    function entriesIn($log)
    {
        $tests = $suites = [];
        $expected = $finished = 0;
        $file = $class = null;
        foreach (eventsIn($log) as $event) {
            $kind = $event['kind'];
            if ($kind === 'testCount') $expected = (int) $event['count'];
            if ($kind === 'testFinished') $finished++;
            if ($kind === 'testSuiteFinished') array_pop($suites);
            if ($kind === 'testSuiteStarted') {
                $suites[] = $event['name'];
                // The suite's file, since a test's own may be that of a parent class.
                if (preg_match('/^php_qn:..(.+?)::[^:]*?([^:\\\\]+)(?:::|$)/', $event['locationHint'], $place)) list(, $file, $class) = $place;
            }
            if (!in_array($kind, ['testFailed', 'testIgnored', 'testFinished'])) continue;
            // A risky test is logged as failed, though PHPUnit lets it pass.
            if ($kind === 'testFailed' && preg_match('/^(?:This test|Test code or tested code) /', $event['message'])) continue;
            // These stand for a data provider or a hook, not for a test.
            $isWhole = in_array($event['name'], ['Error', 'Warning', 'Skipped', 'Incomplete']) || $event['name'] === end($suites);
            $test = ['file' => $file] + ($isWhole ? ['wholeFile' => true] : ['name' => "$class > $event[name]"]);
            $key = "$file $class $event[name]";
            if ($kind === 'testFailed') $tests[$key] = $test + ['status' => 'failed', 'error' => errorOf($event)];
            elseif ($kind === 'testIgnored') $tests += [$key => $test + ['status' => 'skipped']];
            elseif (!$isWhole) $tests += [$key => $test + ['status' => 'passed']];
        }
        $ending = ($finished < $expected ? ['partial' => 'PHPUnit stopped before its last test'] : []) + ($suites ? [] : ['exitCode' => 0]);
        return array_merge(array_values($tests), $ending ? [$ending] : []);
    }

    /** The log is opened only once every file has loaded. */
    function loadFailure()
    {
        $error = error_get_last();
        if (!$error || !($error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR))) return [];
        $files = preg_grep('/Test\.php$/', get_included_files());
        $text = explode("\nStack trace:", $error['message'])[0] . "\n    at $error[file]:$error[line]";
        $failure = ['wholeFile' => true, 'status' => 'failed', 'error' => $text] + ($files ? ['file' => end($files)] : []);
        return [$failure, ['partial' => 'PHPUnit stops when a file does not load', 'exitCode' => 255]];
    }

    function listen()
    {
        $arguments = $_SERVER['argv'];
        $named = preg_grep('/\.xml(?:\.dist)?$/', preg_replace('/^--configuration=/', '', $arguments));
        $configs = array_filter(array_merge(glob('phpunit*.xml*') ?: [], $named), 'is_file');
        $hasOwnLog = preg_grep('/^--log-teamcity|<teamcity|type="teamcity"/', array_merge($arguments, array_map('file_get_contents', $configs)));
        restoreEnvironment();
        // PHPUnit writes one such log, and fails when it cannot.
        if ($hasOwnLog || !is_writable(__DIR__)) return;
        $pid = getmypid();
        $base = sprintf('%s/%d-%d', __DIR__, microtime(true) * 1000, $pid);
        $start = ['runner' => 'phpunit', 'folder' => getcwd()];
        array_splice($_SERVER['argv'], 1, 0, ['--log-teamcity', "$base.log"]);
        $_SERVER['argc'] += 2;
        // PHPUnit would put our path into the source of a test's process, without escaping it.
        $GLOBALS['__PHPUNIT_ISOLATION_EXCLUDE_LIST'][] = __FILE__;
        register_shutdown_function(function () use ($pid, $base, $start) {
            try {
                $entries = is_file("$base.log") ? entriesIn("$base.log") : loadFailure();
                if (!$entries || getmypid() !== $pid) return;
                $lines = '';
                foreach (array_merge([$start], $entries) as $entry) $lines .= json_encode($entry, JSON_INVALID_UTF8_SUBSTITUTE) . "\n";
                @file_put_contents("$base.jsonl", $lines);
            } catch (\Throwable $error) {
            }
        });
    }

    /** The file that the user's own settings prepend, which ours has displaced. */
    function displacedFile()
    {
        $found = '';
        foreach (array_map('trim', explode(',', php_ini_loaded_file() . ',' . php_ini_scanned_files())) as $ini) {
            if ($ini !== '' && basename($ini) !== 'ralph-hooks.ini') $found = @parse_ini_file($ini)['auto_prepend_file'] ?? $found;
        }
        return $found;
    }
}

if (preg_match('/^phpunit(?:-[\d.]+)?(?:\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))) listen();
if (displacedFile()) require displacedFile();

pipeline {
    // It needs Python 3.11 or later.
    agent any
    // An agent can change while this repository does not.
    triggers { cron('H 6 * * *') }
    environment {
        // Where evalsuite is installed from: git+ and the address of its repository.
        SOURCE = INSTALL_SOURCE
SECRET_LINES
    }
    stages {
        stage('Install evalsuite') {
            steps {
                sh 'rm -rf evalsuite-report && python3 -m venv .evalsuite/venv'
                sh '.evalsuite/venv/bin/pip install "${SOURCE:?Set the global variable EVALSUITE_SOURCE to git+ and the address of evalsuite}"'
            }
        }
        stage('Run the suite') {
            steps {
                sh 'PATH="$PWD/.evalsuite/venv/bin:$PATH" evalsuite run SUITE_PATH --strict --out evalsuite-report'
            }
        }
    }
    post {
        always {
            junit allowEmptyResults: true, testResults: 'evalsuite-report/**/junit.xml'
            archiveArtifacts allowEmptyArchive: true, artifacts: 'evalsuite-report/**'
        }
    }
}
